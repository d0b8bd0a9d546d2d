package jvm

// StartProgram runs a program that is no JVM, with the same guarantee that it ends with the lab.
// Its log goes into dir.
func StartProgram(name, dir string, argv []string) (*Process, error) { return start(name, dir, argv) }
