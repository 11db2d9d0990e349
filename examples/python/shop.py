"""A small shop as an MCP server."""

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

shop = MCPServer("shop")


@shop.tool(annotations=ToolAnnotations(read_only_hint=True))
def get_order(order: str) -> dict[str, str | int]:
    """Look up an order and what was paid for it."""
    return {"order": order, "paid": 40}


@shop.tool()
def refund(order: str, amount: int, note: str | None = None) -> str:
    """Pay money back for an order."""
    return f"refunded {amount} for {order}{f' ({note})' if note else ''}"


@shop.tool()
def delete_order(order: str) -> str:
    """Remove an order for good."""
    return f"deleted {order}"


if __name__ == "__main__":
    shop.run()
