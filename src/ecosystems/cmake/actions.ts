import { type Actions, ignored, setsUp } from '../shared/actions.ts';

export const actions: Actions = {
  known: {
    'lukka/get-cmake': ({ cmakeversion }) => ({
      toolchains: [{ name: 'cmake', version: cmakeversion }, { name: 'ninja' }],
    }),
    'jwlawson/actions-setup-cmake': setsUp('cmake', 'cmake-version'),
    'seanmiddleditch/gha-setup-ninja': setsUp('ninja'),
    'hendrikmuhs/ccache-action': setsUp('ccache'),
    'ilammy/msvc-dev-cmd': ignored,
  },
};
