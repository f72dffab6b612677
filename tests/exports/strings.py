"""Prints, for each Python or Robot Framework file, the texts that the language's own parser finds in it."""

import ast
import json
import sys
from pathlib import Path

from robot.api import Token, get_resource_tokens, get_tokens
from robot.variables import Variables


def in_python(path: Path) -> list[str]:
    tree = ast.parse(path.read_bytes())
    compile(tree, path, "exec")
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def in_robot(path: Path) -> list[str]:
    variables = Variables()
    variables["${WHO}"] = variables["${EMPTY}"] = ""
    variables["${SPACE}"] = " "
    tokens = list((get_tokens if path.suffix == ".robot" else get_resource_tokens)(path, data_only=True))
    assert not [token for token in tokens if token.error], path
    texts = []
    for before, token in zip(tokens, tokens[1:]):
        if token.type == Token.TESTCASE_NAME or before.type == Token.DOCUMENTATION:
            texts.append(variables.replace_string(token.value, ignore_errors=True))
        elif token.type == Token.ARGUMENT:
            texts.append(str(variables.replace_scalar(token.value, ignore_errors=True)))
    return texts


json.dump([(in_python if name.endswith(".py") else in_robot)(Path(name)) for name in sys.argv[1:]], sys.stdout)
