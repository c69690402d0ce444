"""The Flex Template's program: it turns the parameters in metadata.json into a `medlode` command.

Dataflow adds its own options, --template_location among them, and starts the job once this has ended.
"""

import argparse
import sys

from medlode.cli import program
from medlode.pipelines.runners import LaunchOptions, defer
from medlode.store.folders import open_folder


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--command", choices=["annotate", "update", "retag"], required=True)
    parser.add_argument("--dataset", required=True)
    parser.add_argument("--inputs", default="")
    parser.add_argument("--template_location", required=True)
    given, options = parser.parse_known_args()
    options.append(f"--template_location={given.template_location}")
    target = ["-o", given.dataset] if given.command == "annotate" else [given.dataset]
    try:
        program([given.command, *filter(None, given.inputs.split(",")), *target, *options])
    except SystemExit as ending:
        if ending.code:
            raise
    folder, _, name = given.template_location.rpartition("/")
    if not open_folder(folder).entry(name):
        # There was nothing to do. Dataflow would take a launch without a job for a failure.
        print("Launching an empty job.", file=sys.stderr)
        defer(lambda pipeline: None, LaunchOptions(beam_args=options))


if __name__ == "__main__":
    main()
