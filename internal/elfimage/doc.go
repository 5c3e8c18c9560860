// Package elfimage reads the headers and the dynamic section of an ELF library
// of this process's architecture, from its file or from memory. Package debug/elf
// would add its tables to the load time of every process that links us.
package elfimage
