# Every folder's generator and checker. They register themselves, so these are objects, which the
# linker keeps. Baselines are built as submissions, when they are first needed.
file(GLOB sources CONFIGURE_DEPENDS */*.cu linalg/*.cpp)
list(FILTER sources EXCLUDE REGEX "/baseline\\.cu$")
add_library(podium_reference OBJECT ${sources})
target_include_directories(podium_reference PUBLIC .)
target_compile_options(podium_reference PRIVATE "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O2,-O2>" -DNDEBUG)
target_link_libraries(podium_reference PUBLIC podium_problem PRIVATE ${CMAKE_DL_LIBS} Eigen3::Eigen)
set_target_properties(podium_reference PROPERTIES UNITY_BUILD OFF)  # problems choose their names freely
