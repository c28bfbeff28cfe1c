/** A name may hold a commit's id, which differs from one run of a story to the next. */
const steady = (name) => name.replace(/[0-9a-f]{12,}/g, 'COMMIT');

export const beforeStep = (name) => `before step ${steady(name)} is stored`;
export const afterStep = (name) => `after step ${steady(name)} is stored`;
export const afterMessage = ({ conversation, position }) =>
  `after message ${position} of ${steady(conversation)} is stored`;
/** The reply is paid for, and will be lost. */
export const beforeReply = ({ conversation, position }) =>
  `before reply ${position} of ${steady(conversation)} is stored`;
