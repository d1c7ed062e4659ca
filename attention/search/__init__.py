"""Looking for known objects: top-down attention says where, SIFT says what."""
