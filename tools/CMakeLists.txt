add_subdirectory(common)
add_subdirectory(topics)
add_subdirectory(consume)
add_subdirectory(produce)
