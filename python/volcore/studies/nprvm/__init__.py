"""Tiňo, Nikolaev and Yao: can a sparse kernel model call tomorrow's move in volatility?"""
