package main

import "errors"

func ownerOf(string) (string, error) { return "", errors.ErrUnsupported }
