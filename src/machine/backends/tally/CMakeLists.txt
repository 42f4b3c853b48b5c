headroom_library(tally FOLDERS .)
# It takes millions of requests, in any kind of build.
target_compile_options(headroom_tally PRIVATE -O2)
