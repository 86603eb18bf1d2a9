"""What the `guided` method knows about its subject: the network, the user's choice, and the past."""
