"""Any algorithm is allowed, so predictions are judged by their error beside that of plain means."""

from collections.abc import Mapping

import numpy as np

from reference_impls.common.lines import NOTHING_WRITTEN, Line, flaws
from reference_impls.common.task import Case, Files, Flaw, Metrics, Quality, Verdict
from reference_impls.recommender.algorithm import HIGHEST, LOWEST, Ints, Ratings, biased_mean, global_mean, rmse
from reference_impls.recommender.files import Predictions, output_name, ratings_of, read_predictions

ENOUGH_ROWS = 1000  # on less data, a sound method may well lose to a mean
_FEW = 0.01  # the share of rows that may lack a number before the result is wrong
SOUND_FROM = 0.95  # of the way from the global mean to the biased mean. A model that gets less far loses to it.


def baselines(case: Case) -> Mapping[str, Metrics]:
    train, test = ratings_of(case)
    if np.isnan(test.values).any():
        return {}
    methods = {"전체 평균": global_mean, "사용자·아이템 평균": biased_mean}
    return {name: {"rmse": rmse(method(train, test), test.values)} for name, method in methods.items()}


def judge(case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
    if not outputs.get(output_name(case)):
        return NOTHING_WRITTEN
    (train, test), name, read = ratings_of(case), output_name(case), read_predictions(case, outputs)
    blank = np.isnan(read.values)
    lines = [(read.lines[row], row) for row in np.flatnonzero(blank).tolist()]
    absent = [Line(0, f"{test.users[row]}\t{test.items[row]}") for line, row in lines if not line]
    gaps = (
        *flaws("missing", "예측이 빠진 테스트 행이 {n}개 있다.", absent),
        *flaws("non-number", "예측이 수가 아닌 행이 {n}개 있다.", [line for line, _ in lines if line], name),
    )
    form = (
        *flaws("separator", "사용자, 아이템, 평점 세 칸을 탭으로 구분한 꼴이 아닌 줄이 {n}개 있다.", read.loose, name),
        *flaws("surplus", "테스트 파일에 없거나 이미 쓴 쌍을 예측한 줄이 {n}개 있다.", read.surplus, name),
        *flaws("unreadable", "예측으로 읽을 수 없는 줄이 {n}개 있다.", read.unread, name),
    )
    floors = [metrics["rmse"] for metrics in baselines(case).values()]
    error = rmse(np.where(blank, train.values.mean(), read.values), test.values)
    metrics = {"rmse": error} if floors and not blank.all() else {}
    errors = gaps if blank.mean() > _FEW else _cold_start(train, test, read, name)
    if errors:
        return Verdict("wrong", " ".join(flaw.text for flaw in errors), metrics, errors, form)
    if not floors:
        return Verdict("right", f"테스트 {len(blank):,}행을 예측했다.", format_flaws=gaps + form)
    plain, biased = floors
    quality: Quality = "right"
    if len(blank) >= ENOUGH_ROWS and biased < plain:
        progress = (plain - error) / (plain - biased)
        quality = "collapsed" if progress < 0.02 else "weak" if progress < SOUND_FROM else "right"
    summary = (
        f"테스트 {len(blank):,}행의 RMSE는 {error:.4f}이다. "
        f"전체 평균으로만 답하면 {plain:.4f}, 사용자·아이템 평균을 쓰면 {biased:.4f}이다."
    )
    cold = read.values[_unseen(train, test)]
    if len(cold) and quality == "right" and not blank.any() and np.all(cold >= LOWEST / 2):
        sides = (("사용자", test.users, train.users), ("아이템", test.items, train.items))
        new = "나 ".join(side for side, asked, known in sides if not np.isin(asked, known).all())
        summary += f" 학습 데이터에 없는 {new}의 {len(cold):,}행도 예측했다."
    if len(blank) > 1 and np.nanmin(read.values) == np.nanmax(read.values):
        summary += " 모든 행에 같은 값을 예측했다."
    return Verdict(quality, summary, metrics, format_flaws=gaps + form)


def _unseen(train: Ratings, test: Ratings) -> Ints:
    return np.flatnonzero(~(np.isin(test.users, train.users) & np.isin(test.items, train.items)))


def _cold_start(train: Ratings, test: Ratings, read: Predictions, name: str) -> tuple[Flaw, ...]:
    """An empty cell of a rating matrix, passed on as the prediction for every unseen user or item."""
    cold = _unseen(train, test)
    if len(cold) <= _FEW * len(test.users) or not np.all(read.values[cold] < LOWEST / 2):
        return ()
    lines = [line for row in cold.tolist() if (line := read.lines[row])]
    return tuple(flaws("cold-start", "처음 보는 사용자나 아이템의 {n}행을 0점 안팎으로 예측했다.", lines, name))


def distance(case: Case, first: Files, second: Files) -> float:
    """The mean gap between predictions, as a share of the scale. A row that only one output has is a full gap."""
    ours, theirs = (read_predictions(case, outputs).values for outputs in (first, second))
    gaps = np.minimum(np.abs(ours - theirs) / (HIGHEST - LOWEST), 1)
    gaps[gaps < 1e-9] = 0  # the last digits of a float, summed in another order
    return float(np.where(np.isnan(gaps), np.isnan(ours) != np.isnan(theirs), gaps).mean())


def damage(case: Case, outputs: Files) -> list[Flaw]:
    """A file that holds the first test rows and then stops."""
    read = read_predictions(case, outputs)
    written = sum(line is not None for line in read.lines)
    if 0 < written < len(read.lines) and all(read.lines[:written]) and not read.surplus:
        text = f"테스트 {len(read.lines):,}행 중 앞의 {written:,}행에서 파일이 끝난다."
        return [Flaw("cut-off", text, file=output_name(case))]
    return []
