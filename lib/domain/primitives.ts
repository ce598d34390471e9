import * as z from 'zod';

/** A timestamp in the format of `Date.toISOString`, which sorts lexicographically. */
export const timeSchema = z.iso.datetime();
export const daySchema = z.iso.date();
export const idSchema = z.string().min(1);
export const projectSchema = z.string().min(1);
export const confidenceSchema = z.int().min(1).max(10);
export const countsSchema = z.record(z.string(), z.number());
