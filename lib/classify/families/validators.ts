import { field } from '../../errors/find-cause';
import type { Family } from '../finding';

/** superstruct, arktype, Mongoose's casts, MongoDB's ids, and Prisma. */
const NAMES = /^(?:Struct|Traversal|Cast|BSON|PrismaClientValidation)Error$/;

/** Input that was turned down before anything was sent. */
export const validators: Family = (error, { kind }) =>
  Array.isArray(error.issues) || // zod, valibot and any other Standard Schema
  NAMES.test(kind) ||
  ((error.errors ?? error.details) && kind.endsWith('ValidationError')) || // yup, joi, ajv, ORMs
  (Array.isArray(error) && field(error[0], 'children')) // class-validator
    ? 'invalid'
    : undefined;
