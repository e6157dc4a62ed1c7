"""A failed check is told by the test that failed. The outputs are the real runners', shortened."""

import pytest

from mw_cli.supervisor.failure_line import failure_line

OUTPUTS = {
    "TestSum": "--- FAIL: TestSum (0.00s)\n    --- FAIL: TestSum/big (0.00s)\nFAIL\nFAIL\tm\t0.008s\nFAIL\n",
    "./b.go:2:13: undefined: y": "# m [m.test]\n./b.go:2:13: undefined: y\nFAIL\tm [build failed]\nFAIL\n",
    "tests::it_works": "test tests::it_works ... FAILED\n\nerror: test failed, to rerun pass `--lib`\n",
    "test_sum": "FAIL: test_sum (test_a.T.test_sum)\r\nAssertionError: 1 != 2\r\n\r\nFAILED (failures=1)\r\n",
    "cart sums up": "  ● Console\n\nFAIL ./a.test.js\n  ● cart sums up\n\nTests:       1 failed, 1 total\n",
    "a.test.js > sums": "\x1b[7m FAIL \x1b[27m a.test.js\x1b[2m > \x1b[22msums\nAssertionError: Expected\n",
    "sums": "not ok 1 - later # TODO\nnot ok 2 - sums\n  error: |-\n# fail 1\n",
    "cart sums": "    1) sums\n\n  1 failing\n\n  1) cart\n       sums:\n\n      AssertionError: Expected:\n",
    "a.py::test_sum - 1": "ERROR: test database is empty\nFAILED a.py::test_sum - 1\n1 failed in 0.08s\n",
    "./b.test.js": "● Validation Warning:\n\nFAIL ./b.test.js\n  ● Test suite failed to run\n",
    "testlib.whl is not a wheel": "ERROR: testlib.whl is not a wheel\n",
}


@pytest.mark.parametrize("line", OUTPUTS)
def test_the_first_failing_test_is_named(line):
    assert failure_line(OUTPUTS[line].encode()) == line
