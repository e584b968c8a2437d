"""The Python end of the bridge. Its other end is packages/python/src."""
