"""Parses, serialises and compares text, until it is ended."""

import ast
import difflib
import inspect
import json
import tarfile

SOURCE = inspect.getsource(tarfile)

while True:
    tree = ast.parse(SOURCE)
    compile(tree, "tarfile", "exec")
    words = json.loads(json.dumps(ast.unparse(tree).split()))
    difflib.SequenceMatcher(None, words[:3000], sorted(words[:3000])).ratio()
