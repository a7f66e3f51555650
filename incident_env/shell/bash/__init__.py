"""A bash in this process, on the bashkit library. It starts nothing, and opens no real file or socket."""
