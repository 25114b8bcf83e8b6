import type { Family } from '../finding';

/** No such row, or one that has changed meanwhile: TypeORM, Sequelize, Mongoose and Kysely. */
const ANSWERS =
  /^(?:(?:Entity|Document)NotFound|SequelizeEmptyResult|NoResult)Error$|OptimisticLock/;

/** What an ORM makes of a query that the database ran without complaint. */
export const orms: Family = (error, { kind, message }) =>
  ANSWERS.test(kind) ||
  (kind === 'NotFoundError' && error.getEntity) || // MikroORM
  (kind === 'VersionError' && error.modifiedPaths) || // Mongoose
  (kind === 'DrizzleError' && message === 'Rollback')
    ? 'answer'
    : undefined;
