from stage_discuss.markdown.front_matter import find_front_matter, front_matter_end


def test_front_matter_is_read_as_written_or_as_yaml():
    lines = ["---", "a: no", "b:", "  - 1.10", "  - x", "---", "Text"]
    front_matter = find_front_matter(lines)
    keys = [(key.name, key.value_as_text, key.start, key.end) for key in front_matter.entries()]
    assert keys == [("a", "no", 1, 2), ("b", "1.10, x", 2, 5)]
    assert front_matter.load() == {"a": False, "b": [1.1, "x"]}
    assert front_matter_end(lines) == 6


def test_prose_between_two_rules_is_not_front_matter():
    assert front_matter_end(["---", "Only words.", "---"]) == 0
