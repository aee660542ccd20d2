/* Compiles the code between the two macros for more features than the build's baseline. */
#define BC_PRAGMA(text) _Pragma(#text)

#ifdef __clang__
#define BC_BEGIN_TARGET(features) \
  BC_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define BC_END_TARGET BC_PRAGMA(clang attribute pop)
#else
#define BC_BEGIN_TARGET(features) BC_PRAGMA(GCC target(features))
#define BC_END_TARGET
#endif
