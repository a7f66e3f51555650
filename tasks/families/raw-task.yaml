# The raw tasks have a shell besides, and give no list of fault types.
actions: [wait, declare_rca]
