"""Variational EM as the textbook has it: float64, a φ for every token, and every term of the bound."""

from collections import defaultdict

import numpy as np
from scipy.special import digamma, gammaln, softmax, xlogy


def owners_of(corpus, by_user):
    """Each owner's words and slices, by token."""
    owners = defaultdict(list)
    for index in range(len(corpus.shard_tokens)):
        shard = corpus.shard(index)
        for document, slice_ in enumerate(shard.slices):
            users = shard.authors[shard.byline_starts[document] : shard.byline_starts[document + 1]]
            key = ("document", index, document)
            if by_user and len(users):
                key = ("shared", users[0]) if users[0] < len(corpus.shared_users) else ("own", index, users[0])
            words = shard.words[shard.token_starts[document] : shard.token_starts[document + 1]]
            owners[key].append(np.stack([words, np.full(len(words), slice_)]))
    return {key: np.hstack(parts) for key, parts in owners.items()}


def mean_logs(dirichlet):
    return digamma(dirichlet) - digamma(dirichlet.sum(axis=-1, keepdims=True))


def _log_density(dirichlet, logs):
    return (gammaln(dirichlet.sum(axis=-1)) + ((dirichlet - 1) * logs - gammaln(dirichlet)).sum(axis=-1)).sum()


def _minus_divergence(posterior, prior):
    logs = mean_logs(posterior)
    return _log_density(np.broadcast_to(prior, posterior.shape), logs) - _log_density(posterior, logs)


def sweep(owners, gammas, lambdas, alpha, beta, steps, slices):
    """Update the gammas in place. Return the next λ, the counts by slice, and the bound before E2."""
    word_logs, bound = mean_logs(lambdas), _minus_divergence(lambdas, beta)
    next_lambdas, slice_counts = np.full_like(lambdas, beta), np.zeros((slices, len(lambdas)))
    for key, (words, times) in owners.items():
        for _ in range(1 if key[0] == "shared" else steps):
            gamma = gammas[key]
            logs = mean_logs(gamma) + word_logs[:, words].T
            phi = softmax(logs, axis=1)
            gammas[key] = alpha + phi.sum(axis=0)
        bound += (phi * logs - xlogy(phi, phi)).sum() + _minus_divergence(gamma, alpha)
        np.add.at(next_lambdas.T, words, phi)
        np.add.at(slice_counts, times, phi)
    return next_lambdas, slice_counts, bound
