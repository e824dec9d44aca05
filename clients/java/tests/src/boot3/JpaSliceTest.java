package boot3;

import frameworks.JpaSliceChecks;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;

@DataJpaTest
class JpaSliceTest extends JpaSliceChecks {
}
