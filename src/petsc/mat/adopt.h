/* Turning an AIJ matrix into one of ours and back, with its entries. */
#pragma once

#include "petsc/mat/names.h"

/* What our types put in the place of the parent's. Most of it makes new matrices ours, so type.c hands it down. */
typedef struct {
  void (*set_ops)(struct _MatOps *ops, PetscBool parallel);
  PetscErrorCode (*compose)(Mat A, PetscBool ours); /* or the parent's functions again */
} HmMatClass;
void HmMatSetClass(const HmMatClass *class);

/* A is plain or ours. */
PetscErrorCode HmMatAdopt(Mat A, HmFamily family);
/* Gives an AIJ matrix the family and settings of `model`; leaves others alone, and all while the model poses. */
PetscErrorCode HmMatAdoptLike(Mat A, Mat model);
/* MPIAIJ makes plain blocks, and replaces them when its pattern grows. */
PetscErrorCode HmMatAdoptBlocks(Mat A);

PetscErrorCode HmMatDisown(Mat A);
/* The part of that which a destructor needs: it leaves the name, the settings and the blocks. */
PetscErrorCode HmMatRestoreParent(Mat A);
