<?xml version="1.0"?>
<!-- Run by "go test ./internal/testing/e2e -run Laravel", which installs the application and starts the servers. -->
<phpunit bootstrap="tests/bootstrap.php" cacheResult="false" failOnRisky="true" failOnWarning="true">
    <testsuites>
        <testsuite name="firn-laravel">
            <directory>tests</directory>
        </testsuite>
    </testsuites>
</phpunit>
