# Writes OUTPUT, a C++ file with a digest of FILES, so that no build runs code that another one cached.
foreach(file IN LISTS FILES)
  file(SHA256 ${file} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "namespace cuberef::jit {\nextern const char* const source_digest = \"${digest}\";\n}\n")
