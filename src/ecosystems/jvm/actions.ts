import { type Actions, asArguments, ignored, type KnownAction, setsUp } from '../shared/actions.ts';

const gradle: KnownAction = ({ 'gradle-version': version, arguments: args, 'build-root-directory': cwd }) => {
  const hasOwn = version !== undefined && version !== 'wrapper';
  return {
    toolchains: hasOwn ? [{ name: 'gradle', version }] : [],
    run: args && `${hasOwn ? 'gradle' : './gradlew'} ${asArguments(args)}`,
    cwd,
  };
};

export const actions: Actions = {
  known: {
    'actions/setup-java': setsUp('java', 'java-version'),
    'graalvm/setup-graalvm': setsUp('java', 'java-version'),
    'oracle-actions/setup-java': setsUp('java', 'release'),
    'stcarolas/setup-maven': setsUp('maven', 'maven-version'),
    'gradle/actions/setup-gradle': gradle,
    'gradle/gradle-build-action': gradle,
    'gradle/actions/wrapper-validation': ignored,
    'gradle/wrapper-validation-action': ignored,
  },
  images: { openjdk: 'java', 'eclipse-temurin': 'java', amazoncorretto: 'java', maven: 'maven', gradle: 'gradle' },
  devImages: { java: { toolchain: 'java', version: /^(8|\d\d)$/ } },
};
