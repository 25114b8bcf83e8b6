import { CIRCUIT_NAME, problemsWith, rejectProblems } from '../support/rules';

/** What a `name` function returned. A missing tenant must not become one circuit for all such calls. */
export function checkedName(name: unknown): string {
  if (!CIRCUIT_NAME[0](name))
    rejectProblems(problemsWith('the result of name()', name, CIRCUIT_NAME));
  return name as string;
}
