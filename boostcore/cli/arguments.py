"""The flags, made from the parameter declarations and the signatures of `fit` and `evaluate`."""

import argparse
import ast
import inspect
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from boostcore import __version__
from boostcore._estimator import Estimator
from boostcore._loading import ESTIMATORS
from boostcore._parameters import Declaration
from boostcore._rules import Rule
from boostcore.booster import Booster
from boostcore.cli import commands
from boostcore.errors import ParameterError

# These arguments take what no command line can spell.
PYTHON_ONLY = {"self", "data", "callbacks"}
FILE_ARGUMENTS = {"valid", "init_model"}
MEANINGS = {
    "target": "The column to predict, or several.",
    "weight": "A column of relative row weights.",
    "offset": "A column that is added to the raw score.",
    "query": "For ranking, a column of query ids.",
    "init_model": "A saved model to add rounds to.",
    "group": "A column whose groups a hold-out keeps together.",
    "time": "A column by which the latest rows are held out.",
    "features": "The columns to use.",
    "ignore": "The columns to leave out.",
    "categorical": "More columns to treat as categories.",
    "valid": "Data to validate on, which is never trained on.",
}
CONSTANTS = {"none": None, "null": None, "true": True, "false": False}
METHODS = {name.lower(): own for name, own in ESTIMATORS.items()}
ALL_PARAMETERS = {d.name for own in METHODS.values() for d in own._declarations()}
RUNNING_PARAMETERS = ("n_jobs", "verbose")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ParameterError(f"{message}. See {self.prog} --help.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _call_arguments(method: Callable[..., Any]) -> list[str]:
    return [name for name in inspect.signature(method).parameters if name not in PYTHON_ONLY]


def with_flags(message: str) -> str:
    """An error's advice as it is typed here: `ignore=['id']` becomes `--ignore 'id'`."""
    names = [*_call_arguments(Booster.fit), *ALL_PARAMETERS, "keep"]
    pattern = rf"(?<!\S)({'|'.join(names)})=(?:\[('[^']*')\]|('[^']*'|\w+))?"
    return re.sub(pattern, lambda m: f"{_flag(m[1])} {m[2] or m[3] or ''}".strip(), message)


def _value(rule: Rule, word: str) -> Any:
    """A Python literal where it is one, and else a word or a list of words."""
    if word in rule.words or (rule.test(word) and word.lower() not in CONSTANTS):
        return word
    if word.lower() in CONSTANTS:
        return CONSTANTS[word.lower()]
    try:
        return ast.literal_eval(word)
    except (SyntaxError, TypeError, ValueError):
        return word.split(",") if "," in word else word


def _offset(word: str) -> str | int:
    return 0 if word == "0" else word


def _add_parameters(parser: argparse.ArgumentParser, declarations: Sequence[Declaration]) -> None:
    group = parser.add_argument_group("parameters")
    for name, default, rule, meaning in declarations:
        bare: dict[str, Any] = {"nargs": "?", "const": True} if rule.test(True) else {}
        group.add_argument(
            _flag(name),
            type=partial(_value, rule),
            default=argparse.SUPPRESS,
            metavar="VALUE",
            help=f"{meaning} Takes {rule.describe()}; default {default!r}.".replace("%", "%%"),
            **bare,
        )


def _add_columns(parser: argparse.ArgumentParser, method: Callable[..., Any]) -> None:
    group = parser.add_argument_group("columns")
    for name in _call_arguments(method):
        group.add_argument(
            _flag(name),
            action="extend",
            nargs="+",
            type=_offset if (method, name) == (Booster.evaluate, "offset") else str,
            required=(method, name) == (Booster.fit, "target"),
            metavar="PATH" if name in FILE_ARGUMENTS else "COLUMN",
            help=MEANINGS.get(name, f"As `{name}` in Booster.{method.__name__}."),
        )
    parser.set_defaults(column_names=_call_arguments(method))


def _add_method(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        choices=METHODS,
        default="booster",
        help="The kind of model. With --help, lists its parameters.",
    )


def _parser(method: type[Estimator]) -> argparse.ArgumentParser:
    parser = _Parser(prog="boostcore", description="Gradient boosting on Parquet, Arrow and CSV.")
    parser.add_argument("--version", action="version", version=f"boostcore {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    declared = method._declarations()
    running = [declaration for declaration in declared if declaration.name in RUNNING_PARAMETERS]

    def add(command: Callable[..., Any], usage: str) -> argparse.ArgumentParser:
        own = choices.add_parser(
            command.__name__,
            usage=f"%(prog)s {usage} [options]",
            help=command.__doc__,
            description=command.__doc__,
            allow_abbrev=False,
        )
        own.set_defaults(command=command, column_names=[])
        if usage.startswith("MODEL"):
            own.add_argument("model", metavar="MODEL", help="A saved model.")
        if "DATA" in usage:
            own.add_argument("data", metavar="DATA", nargs="+", help="Files, folders or globs.")
        own.add_argument("--json", action="store_true", help="Print the result as one JSON object.")
        return own

    train = add(commands.train, "DATA --target COLUMN -o MODEL")
    train.add_argument("-o", "--output", required=True, metavar="MODEL", help="Where to save it.")
    _add_method(train)
    _add_columns(train, Booster.fit)
    _add_parameters(train, declared)

    predict = add(commands.predict, "MODEL DATA -o OUT")
    predict.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="A .parquet or .csv file."
    )
    predict.add_argument(
        "--keep", action="extend", nargs="+", metavar="COLUMN", help="Columns to carry through."
    )
    predict.add_argument(
        "--n-estimators", type=int, dest="rounds", metavar="N", help="Use only the first N rounds."
    )
    predict.add_argument(
        "--offset",
        type=_offset,
        metavar="COLUMN",
        help="The offset's column if not that of training, or 0 for none.",
    )
    _add_parameters(predict, running)

    evaluate = add(commands.evaluate, "MODEL DATA")
    _add_columns(evaluate, Booster.evaluate)
    _add_parameters(evaluate, running)

    add(commands.inspect, "MODEL")
    return parser


def _refuse_unknown(word: str, options: argparse.Namespace) -> NoReturn:
    name = word.partition("=")[0].lstrip("-").replace("-", "_")
    if options.command is commands.train and word.startswith("--"):
        if _flag(name) != word.partition("=")[0] and hasattr(options.method, name):
            raise ParameterError(f"{word} is spelt {_flag(name)}.")
        # Its error knows other libraries' spellings.
        options.method.__new__(options.method, **{name: None})
    raise ParameterError(
        f"{word!r} is not an option. See boostcore {options.command.__name__} --help."
    )


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    """With `parameters` and `columns` as dicts of the keywords that were given."""
    first = _Parser(prog="boostcore train", add_help=False, allow_abbrev=False)
    _add_method(first)
    method = METHODS[first.parse_known_args(words)[0].method]
    options, unknown = _parser(method).parse_known_args(words)
    options.method = method
    if unknown:
        _refuse_unknown(unknown[0], options)
    given = vars(options)
    options.parameters = {d.name: given[d.name] for d in method._declarations() if d.name in given}
    options.columns = {
        name: given[name][0] if len(given[name]) == 1 else given[name]
        for name in options.column_names
        if given[name]
    }
    return options
