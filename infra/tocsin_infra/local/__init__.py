"""The same functions on one machine: what `tocsin dev` and `tocsin invoke` are made of."""
