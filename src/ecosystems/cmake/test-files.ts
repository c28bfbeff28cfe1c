/** Matches the names of C and C++ files that are compiled. */
export const SOURCE = /\.(c|cc|cpp|cxx)$/;

/** Matches the names of files that are tests wherever they are. */
export const TEST_FILE = /(^|[_-])(unit)?tests?\.(c|cc|cpp|cxx)$|^test_(?!helper|util|main).*\.(c|cc|cpp|cxx)$/;

/** Matches paths in copies of other people's code. A file right in `third_party` is the project's own, and lists them. */
export const THIRD_PARTY =
  /(^|\/)((third[-_]?party|3rd[-_]?party|vendor|extern(als?)?|_?deps|node_modules)\/[^/]+|(googletest|googlemock|gtest|gmock)([-_][\d.]+)?)\//i;

const TEST_FOLDER = /(^|\/)(tests?|(unit|integration|functional)[-_]?tests?)\//i;

/** Whether a path is a test, or lies among tests. */
export const isTestPath = (path: string): boolean =>
  TEST_FOLDER.test(path) || TEST_FILE.test(path.slice(path.lastIndexOf('/') + 1));
