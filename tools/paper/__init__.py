"""The experiments of the Author-Topic over Time paper, on its NIPS corpus. docs/paper.md discusses the results."""
