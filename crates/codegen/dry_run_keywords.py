"""Calls every keyword of snippets/keywords.robot in a dry run, which finds bad syntax, unknown keywords and wrong arguments."""

import sys
from pathlib import Path

from robot.running import ResourceFile, TestSuite

path = Path(__file__).resolve().parent / "snippets" / "keywords.robot"
suite = TestSuite(name="Keywords")
suite.resource.imports.resource(path.as_posix())
for keyword in ResourceFile.from_file_system(path).keywords:
    suite.tests.create(name=keyword.name).body.create_keyword(keyword.name, args=["1"] * keyword.args.minargs)
sys.exit(suite.run(dryrun=True, output=None, log=None, report=None, console="dotted").return_code)
