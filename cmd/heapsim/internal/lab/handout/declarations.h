/* This is replaced once the file has been preprocessed, by declare in header.go. */
