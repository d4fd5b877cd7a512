"""Which ids can be trusted to name one thing."""

# Shorter ids, such as a gateway's `call_0`, come up again. cc-push's stored keys depend on this number.
RANDOM_ID_LENGTH = 24
