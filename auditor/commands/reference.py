"""`auditor reference`: our implementation of an assignment, called as the course calls a student's."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from auditor.cache.storage import write_atomically
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files
from reference_impls.common.text import printable, quote
from reference_impls.decision_tree.algorithm import CRITERIA, classify
from reference_impls.decision_tree.files import problem_of
from reference_impls.recommender.algorithm import Settings, predict
from reference_impls.recommender.files import output_name, ratings_of, write_predictions
from reference_impls.registry import load_task

_Solver = Callable[[argparse.Namespace], Files]


def configure(parser: argparse.ArgumentParser) -> None:
    tasks = parser.add_subparsers(dest="task", required=True)

    def add(name: str, summary: str, solve: _Solver, *words: str) -> argparse.ArgumentParser:
        task = tasks.add_parser(name, help=summary, description=summary)
        for word in words:
            task.add_argument(word, metavar=word.upper())
        task.set_defaults(solve=solve)
        return task

    add("apriori", "연관 규칙을 찾는다. SUPPORT는 백분율이다", _apriori, "support", "input", "output")
    tree = add("tree", "의사결정 트리로 분류한다", _tree, "train", "test", "output").add_argument
    tree("--criterion", choices=CRITERIA, default="ratio", help="분할 기준 (기본: %(default)s)")
    tree("--trees", type=_at_least(int, 1), default=1, help="둘 이상이면 부트스트랩 표본의 트리들이 투표한다")
    tree("--seed", type=_at_least(int, 0), default=0, help="난수 시드 (기본: %(default)s)")
    add("dbscan", "큰 클러스터 N개를 입력 파일 옆에 쓴다", _dbscan, "input", "n", "eps", "minpts")
    svd = add("svd", "평점을 예측해 학습 파일 옆에 쓴다", _svd, "base", "test").add_argument
    for name, number, summary in (
        ("factors", _at_least(int, 1), "잠재 요인의 수"),
        ("epochs", _at_least(int, 1), "학습 데이터를 도는 횟수"),
        ("rate", _at_least(float, 0), "학습률"),
        ("penalty", _at_least(float, 0), "정규화 계수"),
        ("seed", _at_least(int, 0), "난수 시드"),
    ):
        svd(f"--{name}", type=number, default=getattr(Settings, name), help=f"{summary} (기본: %(default)s)")


def run(args: argparse.Namespace) -> int:
    try:
        for name, data in args.solve(args).items():
            write_atomically(Path(name), data)
            print(printable(name))
    except OSError as error:
        raise InputError(f"{error.filename2 or error.filename}: 파일을 열 수 없다 ({error.strerror}).") from error
    return 0


def _at_least(kind: Callable[[str], float], least: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"{least} 이상이어야 한다: {printable(text)}")
        return value

    return number


def _case(args: tuple[str, ...], *inputs: str, output: str | None = None) -> Case:
    files = {name: Path(name).read_bytes() for name in inputs}
    if output and Path(output).exists() and any(map(Path(output).samefile, inputs)):
        raise InputError(f"결과 파일이 입력 파일과 같아서 덮어쓰지 않았다: {quote(output)}")
    return Case("reference", args, files)


def _apriori(args: argparse.Namespace) -> Files:
    return load_task("apriori").solve(_case((args.support, args.input, args.output), args.input, output=args.output))


def _tree(args: argparse.Namespace) -> Files:
    problem = problem_of(_case((args.train, args.test, args.output), args.train, args.test, output=args.output))
    return {args.output: problem.written(classify(problem.train, problem.test, args.criterion, args.trees, args.seed))}


def _dbscan(args: argparse.Namespace) -> Files:
    path = Path(args.input)
    case = Case("reference", (path.name, args.n, args.eps, args.minpts), {path.name: path.read_bytes()})
    clusters = load_task("dbscan").solve(case)
    if not clusters:
        print("클러스터가 하나도 없어서 파일을 쓰지 않았다.")
    return {str(path.with_name(name)): data for name, data in clusters.items()}


def _svd(args: argparse.Namespace) -> Files:
    case = _case((args.base, args.test), args.base, args.test)
    train, test = ratings_of(case)
    with np.errstate(over="ignore", invalid="ignore"):
        estimates = predict(train, test, Settings(args.factors, args.epochs, args.rate, args.penalty, args.seed))
    if np.isnan(estimates).any():
        raise InputError("학습이 발산했다. --rate 값을 낮춰야 한다.")
    return {output_name(case): write_predictions(test, estimates)}
