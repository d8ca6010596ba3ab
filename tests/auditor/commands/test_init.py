import shutil

from auditor import api
from tests.support.courses import K_MEANS, write_course

DOUBLE = "print(2 * int(input()))\n"
CASES = 'names = ["double"]\ncases = [{ id = "three", inputs."-" = "in.txt", answers."-" = "out.txt" }]\n'


def check(course, capsys, *options):
    return api.main(["init", "--check", str(course), *options]), capsys.readouterr().out


def test_the_staffs_solution_finds_a_wrong_answer_file(tmp_path, capsys):
    course = write_course(tmp_path, CASES, {"in.txt": "3\n", "out.txt": "7\n", "solution/double.py": DOUBLE})
    status, said = check(course, capsys)
    assert status == 1
    assert "1행의 기대한 출력: `7`, 실제 출력: `6`" in said
    course.with_name("out.txt").write_text("6\n")
    status, said = check(course, capsys)
    assert status == 0
    assert "모두 통과했다" in said


def test_without_a_solution_it_says_what_was_not_checked(tmp_path, capsys):
    _, said = check(write_course(tmp_path, CASES, {"in.txt": "3\n", "out.txt": "7\n"}), capsys)
    assert "정답은 확인하지 못했다" in said
    assert "통과" not in said


def test_a_reference_command_that_varies_is_a_mistake(tmp_path, capsys):
    settings = 'reference = ["python3", "-c", "import uuid; print(uuid.uuid4())"]\ncases = [{ id = "a" }]\n'
    status, said = check(write_course(tmp_path, settings), capsys)
    assert status == 1
    assert "reference 명령의 결과가 맞는 답으로 판정되지 않는다" in said


def test_a_checker_that_accepts_anything_is_a_mistake(tmp_path, capsys):
    settings = """compare = { kind = "command", run = ["sh", "yes.sh"] }\ncases = [{ id = "a" }]\n"""
    status, said = check(write_course(tmp_path, settings, {"yes.sh": """echo '{"score": 1}'\n"""}), capsys)
    assert status == 1
    assert "빈 출력도 모든 케이스에서 맞는 답으로 판정된다" in said


def test_the_k_means_example_passes_until_its_variants_cannot_be_told_apart(tmp_path, capsys):
    course = shutil.copytree(K_MEANS, tmp_path / "k-means") / "course.toml"
    assert check(course, capsys)[0] == 0
    algorithm = course.with_name("lloyd.py")
    algorithm.write_text(algorithm.read_text().replace('== "manhattan"', '== "taxicab"'))
    course.write_text(course.read_text().replace("solution =", "# solution ="))
    shutil.rmtree(course.with_name("solution"))
    status, said = check(course, capsys)
    assert status == 1
    assert "`manhattan`, 참조 구현" in said
