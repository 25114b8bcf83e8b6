import Ajv from 'ajv';
import { IsEmail, validateOrReject } from 'class-validator';
import Joi from 'joi';
import mongoose from 'mongoose';
import { DataTypes, Sequelize } from 'sequelize';
import * as valibot from 'valibot';
import * as yup from 'yup';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import * as mini from 'zod/mini';
import { TYPED } from './servers.mjs';

class SignUp {
  email = TYPED;
}
IsEmail()(SignUp.prototype, 'email');

const Document = mongoose.model('Document', new mongoose.Schema({ age: Number }));
const Row = new Sequelize({ dialect: 'postgres' }).define('Row', {
  email: { type: DataTypes.STRING, validate: { isEmail: true } },
});

const VALIDATORS = {
  'zod 4': () => z.number().parse(TYPED),
  'zod mini': () => mini.number().parse(TYPED),
  'zod 3': () => z3.number().parse(TYPED),
  valibot: () => valibot.parse(valibot.number(), TYPED),
  yup: () => yup.number().validate(TYPED),
  joi: () => Joi.number().validateAsync(TYPED),
  ajv: () => new Ajv().compile({ $async: true, type: 'number' })(TYPED),
  'class-validator': () => validateOrReject(new SignUp()),
  'Standard Schema issues': () => Promise.reject(z.number()['~standard'].validate(TYPED)),
  'Mongoose validation': () => new Document({ age: TYPED }).validate(),
  'Mongoose cast': () => Document.findById(TYPED),
  'Sequelize validation': () => Row.create({ email: TYPED }),
};

export default async function (check) {
  for (const [name, validate] of Object.entries(VALIDATORS)) {
    await check(name, 'never asked', validate);
  }
}
