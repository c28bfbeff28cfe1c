import { atLeast, libraryNeeds, stated, type Toolchain, type ToolchainSupport } from '../shared/toolchains.ts';

const required = (name: string) => new RegExp(`^[ \\t]*find_package ?\\( ?${name}\\b[^)]{0,200}\\bREQUIRED\\b`, 'i');

const LIBRARIES = {
  googletest: required('GTest'),
  libcurl: required('CURL'),
  libpq: required('PostgreSQL'),
  libxml2: required('LibXml2'),
  openssl: required('OpenSSL'),
  sqlite: required('SQLite3'),
  zlib: required('ZLIB'),
};

/** CMake 4 refuses a project whose policies are all older than 3.5's. `written` is a minimum, or `min...max`. */
function toRange(written: string): string {
  const [least = '', newest = least] = written.split('...');
  return /^(2\.|3\.[0-4](\.|$))/.test(newest) ? `${atLeast(least)} <4` : atLeast(least);
}

/** A host may have GoogleTest without GoogleMock. Both are fetched for either, so that they are of one release. */
const googletest = (name: string, debian: RegExp, module: string): Toolchain => ({
  name,
  debian,
  probe: `pkg-config --modversion ${module}`,
  needs: ['pkg-config'],
  conda: { packages: ['gtest', 'gmock'] },
  isLibrary: true,
});

export const toolchains: ToolchainSupport = {
  provides: [
    {
      name: 'cmake',
      programs: ['cmake', 'ctest'],
      debian: /^cmake$/,
      probe: 'cmake --version',
      // CMake 4 refuses the many projects whose minimum is below 3.5.
      preferred: '3',
      conda: { packages: ['cmake'] },
    },
    {
      name: 'ninja',
      programs: ['ninja'],
      debian: /^ninja-build$/,
      probe: 'ninja --version',
      conda: { packages: ['ninja'] },
    },
    {
      name: 'ccache',
      probe: 'ccache --version',
      conda: { packages: ['ccache'] },
      // Its direct mode would miss a new header that hides an old one.
      accelerates: { CCACHE_NODIRECT: '1', CMAKE_C_COMPILER_LAUNCHER: 'ccache', CMAKE_CXX_COMPILER_LAUNCHER: 'ccache' },
    },
    googletest('googletest', /^(libgtest-dev|googletest)$/, 'gtest'),
    googletest('googlemock', /^(libgmock-dev|google-mock)$/, 'gmock'),
  ],
  versionFiles: [
    {
      path: /^CMakeLists\.txt$/,
      read: (text) =>
        stated(
          'cmake',
          text,
          /^[ \t]*cmake_minimum_required\s{0,9}\(\s{0,40}VERSION\s{1,40}"?(\d[\d.]{0,30})/im,
          toRange,
        ),
    },
    libraryNeeds(/^(tests?\/)?CMakeLists\.txt$/, LIBRARIES),
  ],
};
