import { recognise } from './recognise';

/** Whether an error comes from a request that was malformed, and so says nothing of its origin. */
export function isCallerFault(error: unknown): boolean {
  return recognise(error) === 'never-asked';
}
