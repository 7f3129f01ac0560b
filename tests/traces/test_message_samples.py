from support import shared
from support.runs import once, shown_steps


def test_responses_function_calls(tmp_path):
    steps = shown_steps(shared("data/formats/responses"), tmp_path)
    once(steps, "call", "get_location loc_name=Londos")
    once(steps, "result", '"lat": 51')
