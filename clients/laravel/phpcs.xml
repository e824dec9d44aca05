<?xml version="1.0"?>
<ruleset name="firn-laravel">
    <file>config</file>
    <file>src</file>
    <file>tests</file>
    <arg name="extensions" value="php"/>
    <rule ref="PSR12"/>
    <rule ref="Generic.PHP.RequireStrictTypes"/>
</ruleset>
