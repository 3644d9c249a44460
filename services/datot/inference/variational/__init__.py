"""Variational EM for LDA (Blei, Ng and Jordan, 2003), split into map and reduce as in Mr. LDA (Zhai et al., 2012)."""
