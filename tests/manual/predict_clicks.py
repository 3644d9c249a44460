"""Learns who clicks from the profiles in ./model. Run by the installed package's Python."""

import json
import pickle
import shutil
import sys

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import datot

users, clicked = map(list, zip(*json.loads(sys.argv[1]).items(), strict=True))
pipeline = make_pipeline(datot.UserTransformer("model", at="now"), LogisticRegression())
scores = cross_val_score(pipeline, users, clicked, scoring="roc_auc", cv=2, n_jobs=2)
asked = [users[0], "203.0.113.1", users[1]]
chances = pipeline.fit(users, clicked).predict_proba(asked)[:, 1]
pickled = pickle.dumps(pipeline)
shutil.rmtree("model")
unpickled = pickle.loads(pickled).predict_proba(asked)[:, 1]
print(json.dumps({"scores": list(scores), "chances": list(chances), "unpickled": list(unpickled)}))
