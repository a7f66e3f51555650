"""The routes through which agents play: HTTP, the WebSocket, and the APIs of real clients."""
