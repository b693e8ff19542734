/**
 * V8 keeps a program's source in memory, at two bytes per character if any character is not Latin-1. Names are not
 * mangled, for stack traces and for the functions that Playwright sends to pages as source text.
 */
export const MINIFY_OPTIONS = { compress: false, mangle: false, codegen: { removeWhitespace: true, asciiOnly: true } };
