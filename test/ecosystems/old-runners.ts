/** The last of the cases, which is the newest version or the usual way. With `OLD_RUNNERS=1`, all of them. */
export const newestOrAll = (cases) => (process.env.OLD_RUNNERS === '1' ? cases : cases.slice(-1));
