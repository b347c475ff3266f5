"""The tools' schemas keep to what the strictest model APIs take."""

from chrome_agent.frontends.mcp import tools


def within(schema):
    yield schema
    for each in (
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", ()),
        *filter(None, [schema.get("items")]),
    ):
        yield from within(each)


def test_every_schema_has_a_type_or_is_only_a_union():
    described = tools.describe_tools(tools.select_tools(["all", "cdp"]))
    schemas = [each for tool in described for each in within(tool["inputSchema"])]
    assert sum("anyOf" in each for each in schemas) > 10
    assert [
        each for each in schemas if (set(each) != {"anyOf"} if "anyOf" in each else "type" not in each)
    ] == []
    assert all(each["items"] for each in schemas if each.get("type") == "array")
