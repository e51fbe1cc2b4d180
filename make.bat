@echo off
rem What the Makefile's "demo" and "test" do, for Windows, which has no make.
setlocal
cd /d "%~dp0"
if not defined PYTHON set PYTHON=python
if not exist .venv\Scripts\python.exe "%PYTHON%" -m venv .venv
if errorlevel 1 exit /b 1
if "%~1"=="demo" goto demo
if "%~1"=="test" goto test
echo Use: .\make demo, or .\make test
exit /b 2

:demo
.venv\Scripts\python -m pip install -q -e .
if errorlevel 1 exit /b 1
.venv\Scripts\python -m fadm demo --out demo
exit /b

:test
.venv\Scripts\python -m pip install -q -e ".[dev]"
if errorlevel 1 exit /b 1
set OMP_NUM_THREADS=1
.venv\Scripts\python -m pytest -q -n 2 --dist loadfile
