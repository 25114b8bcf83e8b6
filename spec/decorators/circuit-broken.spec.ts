import { join } from 'node:path';
import { MODES, runInMode } from '../support/decorator-modes';
// Loaded here, so that its clean-up applies to both modes.
import '../support/test-server';

describe.each(MODES)('@CircuitBroken under %s', (_, mode) => {
  const files = ['calls', 'naming', 'identity', 'classes', 'nesting', 'generators', 'signal'];
  // Each file declares its specs as it runs. Its imports start one folder further down.
  const outputs = files.map((file) =>
    runInMode(join(__dirname, 'in-each-mode', `${file}.ts`), mode, (id) =>
      jest.requireActual(id.replace(/^\.\.\//, '')),
    ),
  );

  it('was compiled in that mode', () => {
    const helper = mode.experimentalDecorators ? '__decorate(' : '__esDecorate(';
    for (const output of outputs) expect(output).toContain(helper);
  });
});
