const project = (name) => ({
  displayName: name,
  testMatch: [`<rootDir>/test/${name}/**/*.test.{ts,tsx}`],
  extensionsToTreatAsEsm: ['.ts', '.tsx'],
  transform: { '\\.tsx?$': '<rootDir>/test/support/transform.cjs' },
});

export default { projects: [project('unit'), project('e2e')], testTimeout: 180_000, maxWorkers: 2 };
